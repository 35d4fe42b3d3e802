# Build from the repository's root: docker build --file docker/Dockerfile --target web .

FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1 BEHOLDER_HOME=/data
RUN useradd --uid 1000 --create-home beholder && install --directory --owner beholder --mode 700 /data
COPY pyproject.toml constraints.txt README.md /source/
COPY beholder /source/beholder
WORKDIR /data

# The neural worker. PyPI's torch brings the CUDA libraries, and the NVIDIA Container Toolkit brings the driver.
FROM base AS cuda
RUN pip install --constraint /source/constraints.txt '/source[heic,s3,neural]'
ENV HF_HOME=/data/models
USER beholder
CMD ["beholder", "worker", "neural"]

# The web server and the CPU workers, without torch.
FROM base AS web
RUN pip install --constraint /source/constraints.txt '/source[heic,s3]'
USER beholder
EXPOSE 8000
CMD ["beholder", "serve", "--host", "0.0.0.0"]
