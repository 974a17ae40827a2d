# From the repository's root:  docker build -f docker/Dockerfile -t uwsim .
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY environments environments
COPY uwsim uwsim
COPY uwlearn uwlearn
RUN python -m venv /opt/uwsim \
    && /opt/uwsim/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
# The Acoustics Toolbox is not in the image. Mount your own programs at /toolbox; they need this library.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgfortran5 \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 uwsim \
    && install -d -o uwsim -g uwsim /data /cache
COPY --from=build /opt/uwsim /opt/uwsim

# Kernels are compiled for the CPU that runs them, so on first use and not here.
ENV PATH=/opt/uwsim/bin:$PATH UWSIM_CACHE=/cache KRAKEN_BIN=/toolbox
USER 1000:1000
WORKDIR /data
CMD ["uwsim", "--help"]
