# JupyterLab with the qnn kernel. Build from the root of the checkout:
#
#	docker build -f docker/Dockerfile -t qnnlab .

# BASE must be Debian or Ubuntu. GOLANG must hold Go 1.27 or later in
# /usr/local/go, and MICROMAMBA must hold /bin/micromamba.
ARG BASE=docker.io/library/debian:13-slim
ARG GOLANG=docker.io/library/golang:1.27
ARG MICROMAMBA=docker.io/mambaorg/micromamba:2.9.0

FROM ${GOLANG} AS golang

FROM ${MICROMAMBA} AS micromamba

FROM ${BASE}

RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home --uid 1000 --gid users --shell /bin/bash jovyan \
 && install -d -o jovyan -g users /opt/qnnlab /home/jovyan/work

COPY --from=golang /usr/local/go /usr/local/go

# A hub and its users' servers must have the same major version of JupyterHub.
ARG JUPYTERHUB_VERSION=5.4.6
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
RUN micromamba create --yes --quiet --root-prefix /tmp/mamba --prefix /opt/conda \
      --override-channels --channel conda-forge \
      python=3.14 jupyterlab=4.6.4 jupyterlab_widgets=3.0.17 nbclient=0.11.0 \
      jupyterhub-singleuser=${JUPYTERHUB_VERSION} tini=0.19.0 \
 && rm -rf /tmp/mamba

# The caches lie outside the home folder, which a mounted volume would hide.
ENV PATH=/opt/conda/bin:/usr/local/go/bin:/usr/local/bin:/usr/bin:/bin \
    LANG=C.UTF-8 \
    SHELL=/bin/bash \
    CGO_ENABLED=0 \
    GOMODCACHE=/opt/qnnlab/modules \
    GOCACHE=/opt/qnnlab/build \
    QNNLAB_CACHE=/opt/qnnlab/cache

COPY go.mod go.sum main.go LICENSE /usr/src/qnnlab/
COPY internal /usr/src/qnnlab/internal
COPY qnn /usr/src/qnnlab/qnn
COPY kernelext /usr/src/qnnlab/kernelext
COPY notebooks /usr/src/qnnlab/notebooks

# Go's caches are emptied once the tools are built, and then filled with what
# cells need. Go drops build results that are five days old, so these are dated
# in the future.
RUN go build -C /usr/src/qnnlab -ldflags='-s -w' -o /usr/local/bin/qnnlab . \
 && qnnlab install --prefix /usr/local \
 && go clean -cache -modcache \
 && qnnlab setup \
 && find "$GOCACHE" -type f -exec touch -d 2099-01-01 {} + \
 && cp -R /usr/src/qnnlab/notebooks/. /home/jovyan/work \
 && chown -R jovyan:users /opt/qnnlab /home/jovyan/work \
 && chmod -R ug+w /opt/qnnlab

USER 1000
ENV HOME=/home/jovyan
WORKDIR /home/jovyan/work
VOLUME /home/jovyan/work
EXPOSE 8888
ENTRYPOINT ["tini", "--"]
CMD ["qnnlab", "lab", "--no-browser", "--ip=0.0.0.0", "/home/jovyan/work"]
