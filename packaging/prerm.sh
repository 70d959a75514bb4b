#!/bin/sh
# The data folder and the configuration stay, also on a purge.
set -e

if [ "$1" = remove ] && [ -d /run/systemd/system ]; then systemctl disable --now binrelay || true; fi
