<?xml version="1.0" encoding="UTF-8"?>
<!-- To let Understudy act as well as watch, add what `understudy setup` writes. -->
<configuration>
  <property>
    <name>mapreduce.framework.name</name>
    <value>yarn</value>
  </property>
</configuration>
