FROM docker.io/library/python:3.12-slim AS build
COPY . /source
RUN python -m venv /opt/snippetizer && /opt/snippetizer/bin/pip install --no-cache-dir /source

FROM docker.io/library/python:3.12-slim
COPY --from=build /opt/snippetizer /opt/snippetizer
ENV PATH=/opt/snippetizer/bin:$PATH
USER 65534:65534
EXPOSE 9201
HEALTHCHECK CMD ["python", "-c", "import socket; socket.create_connection(('127.0.0.1', 9201), 3)"]
# The port is a flag because Kubernetes sets SNIPPETIZER_PORT to a URL wherever there is a service of that name.
ENTRYPOINT ["snippetizer", "serve", "--host", "0.0.0.0", "--port", "9201"]
