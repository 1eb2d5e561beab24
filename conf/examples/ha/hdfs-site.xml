<?xml version="1.0" encoding="UTF-8"?>
<!-- The name service that fs.defaultFS refers to. -->
<configuration>
  <property>
    <name>dfs.nameservices</name>
    <value>main</value>
  </property>
  <property>
    <name>dfs.ha.namenodes.main</name>
    <value>nn1,nn2</value>
  </property>
  <property>
    <name>dfs.namenode.rpc-address.main.nn1</name>
    <value>master1.example.com:8020</value>
  </property>
  <property>
    <name>dfs.namenode.rpc-address.main.nn2</name>
    <value>master2.example.com:8020</value>
  </property>
</configuration>
