<?xml version="1.0" encoding="UTF-8"?>
<!-- One machine. Understudy needs no key of its own to watch it. -->
<configuration>
  <property>
    <name>fs.defaultFS</name>
    <value>hdfs://localhost:8020</value>
  </property>
</configuration>
