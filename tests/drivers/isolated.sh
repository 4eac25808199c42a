#!/usr/bin/env bash
# Runs a command that uses Snowflake's drivers, in a network namespace that has only loopback.
set -euo pipefail
drivers=$(cd "$(dirname "$0")/../../build/drivers" && pwd)
export SNOWFLAKE_DISABLE_PLATFORM_DETECTION=true PYTHONDONTWRITEBYTECODE=1 NO_PROXY='*' no_proxy='*'
export NODE_PATH=$drivers/node_modules DRIVERS_PYTHON=$drivers/bin/python
as_root=()
((EUID == 0)) || as_root=(--map-root-user)
exec unshare --net "${as_root[@]}" bash -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"' isolated "$@"
