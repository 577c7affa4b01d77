# docker compose -f docker/compose.yaml up
#
# The log gives the address with its token. Set JUPYTER_TOKEN to choose it.
name: qnnlab

services:
  lab:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    image: qnnlab
    ports:
      - "127.0.0.1:8888:8888"
    environment:
      - JUPYTER_TOKEN
    volumes:
      - work:/home/jovyan/work

volumes:
  work:
