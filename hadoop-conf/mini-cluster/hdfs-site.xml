<?xml version="1.0"?>
<!-- One NameNode, and a DataNode in each worker. -->
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>dfs.replication</name><value>1</value></property>
  <property><name>dfs.namenode.safemode.extension</name><value>0</value></property>
  <property><name>dfs.heartbeat.interval</name><value>1</value></property>

  <!-- Closing a file waits this long for the block report, and a submission writes a dozen files. -->
  <property><name>dfs.client.block.write.locateFollowingBlock.initial.delay.ms</name><value>20</value></property>
  <property><name>dfs.client.block.write.locateFollowingBlock.retries</name><value>12</value></property>

  <!-- Loopback only, for the sake of a cluster started without a network namespace. Port 0 is any free one. -->
  <property><name>dfs.namenode.http-address</name><value>localhost:9870</value></property>
  <property><name>dfs.datanode.address</name><value>localhost:0</value></property>
  <property><name>dfs.datanode.ipc.address</name><value>localhost:0</value></property>
  <property><name>dfs.datanode.http.address</name><value>localhost:0</value></property>

  <xi:include href="strict.xml"><xi:fallback/></xi:include>
</configuration>
