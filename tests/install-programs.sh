#!/usr/bin/env bash
# Installs the system's programs that some tests need. Without them those tests skip, and in CI they fail.
set -euo pipefail
packages=(chromium firefox-esr fonts-dejavu-core docker.io iproute2 openssl openssh-client openssh-server podman python3-simgrid qflow qflow-tech-osu018)
install=(apt-get install --yes --quiet --no-install-recommends "${packages[@]}")

if dpkg --status "${packages[@]}" >/dev/null 2>&1; then
    exit
elif [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update --quiet
    DEBIAN_FRONTEND=noninteractive "${install[@]}"
else
    echo "Some tests will skip. On Debian, this brings what they need: sudo ${install[*]}"
fi
