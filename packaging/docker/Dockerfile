FROM golang:1.26-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends default-jdk-headless maven
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 make install PREFIX=/opt/understudy

FROM debian:bookworm-slim
COPY --from=build /opt/understudy /usr/local
RUN useradd understudy && install -d -o understudy /var/lib/understudy /setup
USER understudy
ENV HADOOP_CONF_DIR=/etc/hadoop/conf STATE_DIRECTORY=/var/lib/understudy
ENTRYPOINT ["understudy"]
CMD ["serve"]
