#!/bin/sh
# The prebuilt package's command. It has a Node of its own, because a host's Node brings the host's older libstdc++.
self=$(readlink -f "$0")
exec "${self%/*}/node" "${self%/*}/headrace.js" "$@"
