# Build from the repository's root: docker build --file docker/Dockerfile --target web .

FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1 BEHOLDER_HOME=/data
RUN useradd --uid 1000 --create-home beholder && install --directory --owner beholder --mode 700 /data
# The libraries go in first, under an empty package, so that a change to Beholder's code leaves them as they are.
COPY pyproject.toml constraints.txt /source/
RUN mkdir /source/beholder && touch /source/beholder/__init__.py /source/README.md
WORKDIR /data

# The neural worker. PyPI's torch brings the CUDA libraries, and the NVIDIA Container Toolkit brings the driver.
FROM base AS cuda
RUN pip install --constraint /source/constraints.txt '/source[heic,s3,neural]'
COPY beholder /source/beholder
RUN pip install --no-deps --force-reinstall /source
ENV HF_HOME=/data/models
USER beholder
CMD ["beholder", "worker", "neural"]

# The web server and the CPU workers, without torch.
FROM base AS web
RUN pip install --constraint /source/constraints.txt '/source[heic,s3]'
COPY beholder /source/beholder
RUN pip install --no-deps --force-reinstall /source
USER beholder
EXPOSE 8000
CMD ["beholder", "serve", "--host", "0.0.0.0"]
