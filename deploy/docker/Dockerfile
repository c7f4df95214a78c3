# Build both images from the repository's root:
#   docker build -f deploy/docker/Dockerfile --target cpu -t deltos:0.1.0-cpu .
#   docker build -f deploy/docker/Dockerfile --target cuda -t deltos:0.1.0-cuda .
# They share a base because every pod of a Ray cluster needs the same Python version. Build them together.
FROM python:3.14-slim-trixie AS base

# Ray skips its cloud metadata queries if ray_bootstrap_config.yaml exists.
RUN useradd --uid 10001 --user-group --create-home deltos \
    && echo '{}' > /home/deltos/ray_bootstrap_config.yaml \
    && install --directory --owner deltos /home/deltos/.deltos
# The chart makes the root file system read-only.
ENV HOME=/home/deltos NUMBA_CACHE_DIR=/tmp/numba XDG_CACHE_HOME=/tmp/cache PIP_NO_CACHE_DIR=1
WORKDIR /home/deltos
EXPOSE 9000 8590

FROM base AS cpu
RUN --mount=target=/source pip install --constraint /source/constraints.txt '/source[cpu,serve,batch]'
USER 10001:10001
CMD ["deltos", "serve", "--host", "0.0.0.0", "--web-host", "0.0.0.0"]

FROM base AS cuda
# CUDA and cuDNN are the wheels that this ONNX Runtime requires, so their versions always match it.
RUN --mount=target=/source pip install --constraint /source/constraints.txt '/source[gpu,serve,batch]'
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
CMD ["deltos", "serve", "--host", "0.0.0.0", "--web-host", "0.0.0.0", "--device", "cuda"]
