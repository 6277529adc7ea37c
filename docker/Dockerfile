# Build from the repository's root, and all targets from one commit: a pod refuses to run beside other code.
#
#   docker build -f docker/Dockerfile --target step -t msc-step .
#   docker build -f docker/Dockerfile --target step --build-arg TORCH=cuda -t msc-step-cuda .
#   docker build -f docker/Dockerfile --target airflow -t msc-airflow .

ARG PYTHON_VERSION=3.11
ARG AIRFLOW_VERSION=3.4.1

FROM python:${PYTHON_VERSION}-slim AS wheel
COPY . /src
RUN pip wheel --no-deps --wheel-dir /dist /src && cp /src/constraints.txt /dist

# What a pod runs. PyTorch's usual build brings the CUDA libraries, and the node brings the driver.
FROM python:${PYTHON_VERSION}-slim AS step
# cpu, cuda (PyPI's build), or another of PyTorch's builds, such as cu126 for an older driver.
ARG TORCH=cpu
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/dist/constraints.txt
COPY constraints.txt /dist/
RUN [ "$TORCH" = cuda ] || pip install --index-url "https://download.pytorch.org/whl/$TORCH" --no-deps torch
COPY --from=wheel /dist /dist
RUN pip install "$(echo /dist/*.whl)[train]" && useradd --uid 10001 --create-home msc
# Compile numba's loops now, so that each pod need not.
COPY docker/step /opt/msc
RUN /opt/msc/compile-loops.sh
ENV PATH=/opt/msc:$PATH
# GKE mounts the driver here, and leaves it to the image to look. NVIDIA's container runtime mounts what is named.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64 NVIDIA_DRIVER_CAPABILITIES=compute,utility
# Kubernetes can check runAsNonRoot only for a numeric user.
USER 10001
WORKDIR /tmp
CMD ["msc", "--help"]

# Airflow with the DAGs and the viewer, and no torch: for MSC_PODS=true. The Helm chart logs users in through FAB.
FROM apache/airflow:slim-${AIRFLOW_VERSION}-python${PYTHON_VERSION} AS airflow
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/dist/constraints.txt
COPY --from=wheel /dist /dist
RUN pip install "$(echo /dist/*.whl)[airflow]" apache-airflow-providers-fab
COPY dags ${AIRFLOW_HOME}/dags
COPY plugins ${AIRFLOW_HOME}/plugins

# Airflow that runs every step itself: for compose.yaml.
FROM airflow AS airflow-with-torch
RUN pip install --index-url https://download.pytorch.org/whl/cpu --no-deps torch \
    && pip install "$(echo /dist/*.whl)[train]"

# MinIO for compose.yaml. Its own images are no longer maintained, so this is conda-forge's build, as in `msc up`.
FROM mambaorg/micromamba:2 AS minio-package
RUN micromamba create --yes --prefix /tmp/minio --override-channels --channel conda-forge "minio-server >=2025.01.20"

# The program is static. Python is for the health check.
FROM python:${PYTHON_VERSION}-slim AS minio
COPY --from=minio-package /tmp/minio/bin/minio /usr/local/bin/
ENTRYPOINT ["minio"]
