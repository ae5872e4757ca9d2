"""Listens to a live SparkContext, and posts its events on our bus.

The listener itself is put together from the JDK's own parts, and only adds each event to a queue in
the JVM. A Python thread empties that queue. So Spark never waits for Python, and Python opens no port.
"""

import json
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Any

from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.errors import PySparkException

from emberglass_engine import events
from emberglass_engine.apache.translator import Translator
from emberglass_engine.bus import bus
from emberglass_engine.callsite import site_at

PATIENCE = 30.0  # seconds to wait for events that Spark owes us
_QUEUE_NAME = "emberglass"
_BATCH = 500
_JAVA_ERRORS = (Py4JJavaError, PySparkException)
# A mark in the stream is the unpersisting of an RDD with a negative id. Only our queue gets it.
_END = 2**31


class Listener:
    def __init__(self, context: Any) -> None:
        self.context = context
        self.translator = Translator(bus.post, lambda site: site_at(site.file, site.line))
        self.translator.cache.sees_blocks = True
        self.alive = True
        self._progress = threading.Condition()
        self._marking = threading.Lock()
        self._marks, self._reached, self._jobs_seen = count(1), 0, 0
        jvm, spark = context._jvm, context._jsc.sc()
        self._new_mark = jvm.org.apache.spark.scheduler.SparkListenerUnpersistRDD
        self._to_json, self._join = _json_function(jvm), jvm.java.lang.String.join
        self._write_json = jvm.org.apache.spark.util.JsonProtocol.sparkEventToJsonString
        self._scheduler = spark.dagScheduler()
        self._events, self._new_list = jvm.java.util.concurrent.LinkedBlockingQueue(), jvm.java.util.ArrayList
        interface = jvm.org.apache.spark.scheduler.SparkListenerInterface._java_lang_class
        spark_bus = spark.listenerBus()
        spark_bus.addToQueue(
            jvm.java.beans.EventHandler.create(interface, self._events, "add", ""), _QUEUE_NAME
        )
        self._spark_queue = next(queue for queue in spark_bus.queues() if queue.name() == _QUEUE_NAME)
        self._announce_start(spark)
        self._thread = threading.Thread(target=self._pump, name="emberglass-spark-listener", daemon=True)
        self._thread.start()
        # A kernel that shuts down ends its children, and waits half a minute for a JVM that nobody reaps.
        if process := getattr(context._gateway, "proc", None):
            threading.Thread(target=process.wait, name="emberglass-jvm-reaper", daemon=True).start()

    def _announce_start(self, spark: Any) -> None:
        """What happened before we could listen."""
        spark.listenerBus().waitUntilEmpty()
        self.translator.time = now = time.time()
        bus.post(events.ContextStarted(now, "spark", self.context.master, self.context.appName, None, None))
        executors = spark.statusStore().executorList(True)
        for executor in map(executors.apply, range(executors.size())):
            if cores := executor.totalCores():  # a cluster's driver has none
                self.translator.add_executor(executor.id(), cores)

    def has_new_jobs(self) -> bool:
        before, self._jobs_seen = self._jobs_seen, int(self._scheduler.numTotalJobs())
        return self._jobs_seen != before

    def catch_up(self) -> None:
        """Return once everything that Spark has posted so far is on our bus."""
        with self._marking:
            mark = next(self._marks)
            self._spark_queue.post(self._new_mark(-mark))
        self.wait_until(lambda: self._reached >= mark)

    def wait_until(self, condition: Callable[[], bool], seconds: float = PATIENCE) -> None:
        # A listener on our bus that calls Spark would wait for itself.
        if threading.current_thread() is not self._thread:
            with self._progress:
                self._progress.wait_for(lambda: not self.alive or condition(), seconds)

    def close(self) -> None:
        """After the context has stopped, which delivers its last events."""
        with suppress(Py4JError, OSError):  # if the JVM is gone, the thread has seen that too
            self._events.add(self._new_mark(-_END))
        self.wait_until(lambda: False)

    def _pump(self) -> None:
        reason = "The SparkContext was stopped."
        try:
            while self._reached != _END:
                for line in self._next_lines():
                    self._handle(line)
                with self._progress:
                    self._progress.notify_all()
        except (Py4JError, OSError) as error:
            reason = "Spark's JVM has gone."
            logging.getLogger("emberglass").debug("Stopped listening to Spark: %s", error)
        self.translator.abandon(reason)
        bus.post(events.ContextStopped(time.time()))
        with self._progress:
            self.alive = False
            self._progress.notify_all()

    def _next_lines(self) -> list[str]:
        """A few round trips for a whole batch, so that a job of many tasks does not leave us behind."""
        batch = self._new_list()
        batch.add(self._events.take())
        self._events.drainTo(batch, _BATCH)
        try:
            batch.replaceAll(self._to_json)
            text: str = self._join("\n", batch)
            return text.split("\n")
        except _JAVA_ERRORS:
            return [line for event in batch if (line := self._json_or_none(event))]

    def _json_or_none(self, event: Any) -> str | None:
        """A library may post events of its own, which cannot be written as JSON."""
        try:
            return event if isinstance(event, str) else str(self._write_json(event))
        except _JAVA_ERRORS:
            return None

    def _handle(self, line: str) -> None:
        try:
            event = json.loads(line)
            if event.get("RDD ID", 0) < 0:
                self._reached = max(self._reached, -event["RDD ID"])
            elif event["Event"] == "SparkListenerApplicationEnd":  # also when the cluster ends it
                self._reached = _END
            else:
                self.translator(event)
        except Exception:
            logging.getLogger("emberglass").exception(
                "An event of Spark's was not understood; the job goes on."
            )


def _json_function(jvm: Any) -> Any:
    """JsonProtocol.sparkEventToJsonString as a Java function."""
    signature = jvm.java.lang.invoke.MethodType.methodType(
        jvm.java.lang.String._java_lang_class,
        jvm.org.apache.spark.scheduler.SparkListenerEvent._java_lang_class,
    )
    protocol = jvm.org.apache.spark.util.JsonProtocol._java_lang_class
    handle = jvm.java.lang.invoke.MethodHandles.publicLookup().findStatic(
        protocol, "sparkEventToJsonString", signature
    )
    return jvm.java.lang.invoke.MethodHandleProxies.asInterfaceInstance(
        jvm.java.util.function.UnaryOperator._java_lang_class, handle
    )
