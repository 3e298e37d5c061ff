#!/bin/sh
exec git agentscm hook run pre-commit "$@"
