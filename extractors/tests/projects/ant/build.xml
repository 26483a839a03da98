<project name="shop">
  <path id="tests">
    <pathelement location="classes"/>
    <fileset dir="/usr/share/java"
             includes="junit4.jar hamcrest.jar testng.jar jcommander.jar opentest4j.jar apiguardian-api.jar
                       univocity-parsers.jar junit-jupiter-api.jar junit-jupiter-engine.jar
                       junit-jupiter-params.jar junit-platform-commons.jar junit-platform-engine.jar
                       junit-platform-launcher.jar"/>
  </path>
  <fileset id="junit4" dir="junit4" includes="**/*Test.java"/>

  <target name="compile">
    <mkdir dir="classes"/>
    <mkdir dir="reports"/>
    <javac srcdir="junit4:junit5:testng" destdir="classes" classpathref="tests" debug="true" includeantruntime="false"/>
  </target>

  <target name="summary" depends="compile">
    <junit printsummary="true" fork="true" failureproperty="failed">
      <classpath refid="tests"/>
      <batchtest><fileset refid="junit4"/></batchtest>
    </junit>
    <fail if="failed" message="Tests failed"/>
  </target>

  <target name="plain" depends="compile">
    <junit printsummary="true" fork="true">
      <classpath refid="tests"/>
      <formatter type="plain" usefile="false"/>
      <formatter type="xml"/>
      <batchtest todir="reports"><fileset refid="junit4"/></batchtest>
    </junit>
  </target>

  <target name="brief" depends="compile">
    <junit fork="true">
      <classpath refid="tests"/>
      <formatter type="brief" usefile="false"/>
      <batchtest><fileset refid="junit4"/></batchtest>
    </junit>
  </target>

  <target name="launcher" depends="compile">
    <junitlauncher printSummary="true">
      <classpath refid="tests"/>
      <testclasses outputdir="reports">
        <fileset dir="classes" includes="**/StackTest.class **/QueueTest.class"/>
        <listener type="legacy-xml"/>
        <fork/>
      </testclasses>
    </junitlauncher>
  </target>

  <target name="testng" depends="compile">
    <taskdef resource="testngtasks" classpathref="tests"/>
    <testng classpathref="tests" outputdir="reports" verbose="${verbose}">
      <classfileset dir="classes" includes="org/example/ng/*Test.class"/>
    </testng>
  </target>
  <property name="verbose" value="1"/>
</project>
