# A trial on one machine: an OpenSearch with no security, reachable only through the proxy, on loopback.
services:
  engine:
    image: docker.io/opensearchproject/opensearch:3.5.0
    environment:
      discovery.type: single-node
      DISABLE_INSTALL_DEMO_CONFIG: "true"
      DISABLE_SECURITY_PLUGIN: "true"
      OPENSEARCH_JAVA_OPTS: -Xms512m -Xmx512m
    volumes:
      - data:/usr/share/opensearch/data
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://localhost:9200/_cluster/health"]
      interval: 5s
      retries: 30

  snippetizer:
    build:
      context: .
      dockerfile: Containerfile
    environment:
      SNIPPETIZER_URL: http://engine:9200
      SNIPPETIZER_FIELD: text
    ports:
      - 127.0.0.1:9201:9201
    depends_on:
      engine:
        condition: service_healthy
    stop_grace_period: 30s

volumes:
  data:
