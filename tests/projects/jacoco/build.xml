<!-- Runs one test class under JaCoCo's agent, and writes its JUnit report and its coverage. -->
<project default="measure">
  <path id="jacoco">
    <fileset dir="/usr/share/java" includes="org.jacoco.ant.jar org.jacoco.core.jar org.jacoco.report.jar org.jacoco.agent.jar asm-all.jar"/>
  </path>
  <taskdef resource="org/jacoco/ant/antlib.xml" classpathref="jacoco"/>
  <target name="measure">
    <coverage destfile="out/${test}.exec" append="false" includes="shop.*">
      <junit fork="true">
        <classpath path="out/main:out/test:/usr/share/java/junit4.jar"/>
        <formatter type="xml"/>
        <test name="${test}" todir="out/reports"/>
      </junit>
    </coverage>
    <report>
      <executiondata><file file="out/${test}.exec"/></executiondata>
      <structure name="shop"><classfiles><fileset dir="out/main"/></classfiles></structure>
      <xml destfile="out/coverage/${test}.xml"/>
    </report>
  </target>
</project>
