# docker build --target gpu -t headrace:0.2.0-gpu .
# docker build --target cpu -t headrace:0.2.0-cpu .
# With --build-context package=dist-package, either takes the package that is in that folder, and compiles nothing.

# Debian 12, whose source of FFmpeg goes into the package.
ARG NODE_IMAGE=node:24-bookworm
# Only its /bin/micromamba is used.
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2
ARG BASE_IMAGE=debian:12-slim

FROM ${MICROMAMBA_IMAGE} AS micromamba

FROM ${NODE_IMAGE} AS build
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /src
COPY . .
RUN npm run package

FROM scratch AS package
COPY --from=build /src/dist-package/ /

FROM ${BASE_IMAGE} AS unpacked
COPY --from=package /headrace-*-linux-x64.tgz /headrace.tgz
RUN tar -xzf /headrace.tgz -C /opt

FROM ${BASE_IMAGE} AS runtime
RUN apt-get update && apt-get install -y --no-install-recommends tini && apt-get clean && rm -rf /var/lib/apt/lists/*
# The one folder that is written. Group 0 is for platforms that choose the user themselves.
RUN install -d -o 10001 -g 0 -m 770 /var/lib/headrace
COPY --from=unpacked /opt/package/server /opt/headrace
ENV PATH=/opt/headrace/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
ENV NODE_ENV=production HOME=/var/lib/headrace HEADRACE_STATE_DIR=/var/lib/headrace HEADRACE_HOST=0.0.0.0 HEADRACE_GRPC_PORT=8001
VOLUME /var/lib/headrace
EXPOSE 8000 8001
USER 10001:10001
# Process 1 is immune to its own SIGKILL, which is the last resort of a shutdown. With hostPID, -s keeps tini reaping.
ENTRYPOINT ["tini", "-s", "--", "headrace"]
CMD ["serve"]

FROM runtime AS cpu

FROM runtime AS gpu
# The CUDA runtime is linked in, and the container runtime mounts the driver. `video` brings NVDEC, and `utility` NVML.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video NVIDIA_REQUIRE_CUDA="cuda>=13.0" HEADRACE_DEVICE=gpu
# Some clusters mount the driver in /usr/local/nvidia and do not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
