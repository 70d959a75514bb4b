#!/bin/sh
# The service is neither enabled nor restarted: a relay's downtime is its operator's to choose.
set -e

[ "$1" = configure ] || exit 0
if ! getent passwd binrelay >/dev/null; then
  useradd --system --user-group --home-dir /var/lib/binrelay --shell /usr/sbin/nologin binrelay
fi
[ -d /etc/binrelay ] || install -d -m 0750 -g binrelay /etc/binrelay
if [ -d /run/systemd/system ]; then systemctl daemon-reload || true; fi
