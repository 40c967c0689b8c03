<?xml version="1.0"?>
<!-- The mini cluster. scripts/mini-cluster.sh exports the MINI_CLUSTER_* variables that these files use. -->
<configuration>
  <property><name>fs.defaultFS</name><value>hdfs://localhost:8020</value></property>
  <property><name>hadoop.tmp.dir</name><value>${env.MINI_CLUSTER_HOME}/${env.MINI_CLUSTER_DATA:-data}</value></property>

  <!-- A client of a stopped cluster gives up in seconds. -->
  <property><name>ipc.client.connect.max.retries</name><value>10</value></property>
  <property><name>ipc.client.connect.retry.interval</name><value>200</value></property>
</configuration>
