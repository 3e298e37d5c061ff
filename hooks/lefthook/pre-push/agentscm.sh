#!/bin/sh
exec git agentscm hook run pre-push "$@"
