"""Spark, for which mbplan has no driver, through dbt-spark in session mode."""

import json

import reader_story
from dbt_project import DbtProject
from environments import installed
from reader_story import Reader

SESSION = {
    "spark.master": "local[1]",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.legacy.createHiveTableByDefault": "false",
    # Each session is short, so compiling its code would cost more than it saves.
    "spark.sql.codegen.wholeStage": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}
MACRO = "{% macro sql(texts) %}{% for t in texts %}{% do run_query(t) %}{% endfor %}{% endmacro %}"


class Spark:
    """Its catalog and its tables are files in the project's folder."""

    def target(self):
        keys = {"type": "spark", "method": "session", "host": "none", "schema": "mart"}
        return {**keys, "server_side_parameters": SESSION}


def execute(project, statements):
    project.spawn(["dbt", "run-operation", "sql", "--args", json.dumps({"texts": statements})])


def test_check_adopt_and_verify(root):
    project = DbtProject(root, Spark(), "dbt-spark")
    project.extra_variables = {
        "JAVA_HOME": str(installed("java") / "lib" / "jvm"),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYTHONPATH": "",
    }
    project.write("macros/sql.sql", MACRO)
    reader_story.write_models(project, partition_by="total")
    execute(project, ["create schema raw", "create schema mart", *reader_story.building("mart")])
    reader = Reader(project, "auto")
    reader_story.check(reader)
    reader_story.adopt(reader)
    execute(project, reader_story.damage("mart"))
    reader_story.verify(reader)
    reader_story.diff_classic(reader, "mart", lambda statements: execute(project, statements))
