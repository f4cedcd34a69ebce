#!/bin/sh
# Installs an init and the libraries that a built engine needs on Debian 12. It loads those of the last line at first use.
set -eu
export DEBIAN_FRONTEND=noninteractive

apt-get update
apt-get install -y --no-install-recommends \
  tini libstdc++6 libjpeg62-turbo libpng16-16 libdeflate0 libwebp7 libtiff6 libgif7 \
  libhwy1 libsnappy1v5 libzstd1 liblz4-1 libbrotli1 zlib1g \
  libavformat59 libavif15 libheif1 libopenjp2-7
apt-get clean
rm -rf /var/lib/apt/lists/*
