"""Which of Spark's master URLs need real Spark. It is asked before `pyspark` may be imported."""


def is_cluster(master: str) -> bool:
    return master.startswith(("spark://", "yarn", "k8s://", "mesos://", "local-cluster"))
