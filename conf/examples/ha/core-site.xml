<?xml version="1.0" encoding="UTF-8"?>
<!-- Two NameNodes and two ResourceManagers. -->
<configuration>
  <property>
    <name>fs.defaultFS</name>
    <value>hdfs://main</value>
  </property>
</configuration>
