"""A text that must not reach a remote, and a pre-push hook that looks for it."""

SECRET = "TOKEN=made-up-value"
SCANNER = """while read -r _ new _ _; do
    if git grep -q TOKEN= "$new"; then echo "a secret in $new"; echo "on stderr" >&2; exit 1; fi
done"""
