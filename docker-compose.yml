# Apache's Hadoop image with three NodeManagers, the daemon and a sample job.
# docs/install.md says what of this has been run.
name: understudy

x-hadoop: &hadoop
  image: apache/hadoop:3.4.1
  restart: on-failure
  volumes:
    - ./packaging/docker/site/core-site.xml:/opt/hadoop/etc/hadoop/core-site.xml:ro
    - ./packaging/docker/site/hdfs-site.xml:/opt/hadoop/etc/hadoop/hdfs-site.xml:ro
    - ./packaging/docker/site/yarn-site.xml:/opt/hadoop/etc/hadoop/yarn-site.xml:ro
    - ./packaging/docker/site/mapred-site.xml:/opt/hadoop/etc/hadoop/mapred-site.xml:ro
    - setup:/setup:ro
  depends_on:
    setup: {condition: service_completed_successfully}

x-nodemanager: &nodemanager
  <<: *hadoop
  command: [yarn, nodemanager]

x-understudy: &understudy
  build: {context: ., dockerfile: packaging/docker/Dockerfile}
  volumes:
    - ./packaging/docker/site:/etc/hadoop/conf:ro
    - state:/var/lib/understudy
    - setup:/setup

services:
  namenode:
    <<: *hadoop
    hostname: namenode
    command: [hdfs, namenode]
    environment: {ENSURE_NAMENODE_DIR: /tmp/hadoop-hadoop/dfs/name}
  datanode:
    <<: *hadoop
    hostname: datanode
    command: [hdfs, datanode]
  resourcemanager:
    <<: *hadoop
    hostname: resourcemanager
    command: [yarn, resourcemanager]
    ports: ["127.0.0.1:8088:8088"]
  historyserver:
    <<: *hadoop
    hostname: historyserver
    command: [mapred, historyserver]
  node1: {<<: *nodemanager, hostname: node1}
  node2: {<<: *nodemanager, hostname: node2}
  node3: {<<: *nodemanager, hostname: node3}

  setup:
    <<: *understudy
    command: [setup, --out, /setup, --host, understudy]
  understudy:
    <<: *understudy
    hostname: understudy
    environment: {HADOOP_USER_NAME: hadoop}
    depends_on:
      setup: {condition: service_completed_successfully}

  # It fails, and is restarted, until HDFS can take its files.
  sample-job:
    <<: *hadoop
    command: [hadoop, jar, /opt/hadoop/share/hadoop/mapreduce/hadoop-mapreduce-examples-3.4.1.jar, teragen, -conf, /setup/one-job.xml, -Dmapreduce.job.maps=6, "5000000", /sample]

volumes:
  state:
  setup:
