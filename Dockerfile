# docker build --target gpu -t headrace:0.2.0-gpu .
# docker build --target cpu -t headrace:0.2.0-cpu .

# Debian 12, as in CI: scripts/image/runtime-packages.sh names its libraries.
ARG NODE_IMAGE=node:24-bookworm-slim
# Only its /usr/local/cuda is used.
ARG CUDA_IMAGE=nvidia/cuda:13.0.2-devel-ubuntu22.04

FROM ${CUDA_IMAGE} AS cuda

FROM ${NODE_IMAGE} AS source
WORKDIR /src
COPY . .

FROM source AS build-cpu
RUN HEADRACE_CUDA=OFF node scripts/setup.js && node scripts/image/stage.js /staged

FROM source AS build-gpu
COPY --from=cuda /usr/local/cuda/ /usr/local/cuda/
# Turing, Ampere, Ada, Hopper and both Blackwells. The last also has PTX, for later cards.
ARG HEADRACE_CUDA_ARCHITECTURES="75-real;80-real;86-real;89-real;90-real;100-real;120"
RUN HEADRACE_CUDA=ON node scripts/setup.js && node scripts/image/stage.js /staged

FROM ${NODE_IMAGE} AS runtime
COPY scripts/image/runtime-packages.sh /usr/local/sbin/runtime-packages.sh
RUN sh /usr/local/sbin/runtime-packages.sh
# The one folder that is written. Group 0 is for platforms that choose the user themselves.
RUN install -d -o 10001 -g 0 -m 770 /var/lib/headrace
ENV NODE_ENV=production HOME=/var/lib/headrace HEADRACE_STATE_DIR=/var/lib/headrace HEADRACE_HOST=0.0.0.0 HEADRACE_GRPC_PORT=8001
VOLUME /var/lib/headrace
EXPOSE 8000 8001
USER 10001:10001
# Process 1 is immune to its own SIGKILL, which is the last resort of a shutdown. With hostPID, -s keeps tini reaping.
ENTRYPOINT ["tini", "-s", "--", "node", "/opt/headrace/bin/headrace.js"]
CMD ["serve"]

FROM runtime AS cpu
COPY --from=build-cpu /staged /opt/headrace

FROM runtime AS gpu
# The CUDA runtime is linked in, and the container runtime mounts the driver. `video` brings NVDEC, and `utility` NVML.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility,video NVIDIA_REQUIRE_CUDA="cuda>=13.0" HEADRACE_DEVICE=gpu
# Some clusters mount the driver in /usr/local/nvidia and do not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
COPY --from=build-gpu /staged /opt/headrace
