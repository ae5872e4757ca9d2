import pytest

from support.kernel import running_kernel


@pytest.fixture(scope="session")
def shared_kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    with running_kernel(folder, EMBERGLASS_CONF='{"spark.master": "local[2]"}') as kernel:
        kernel.folder = folder
        yield kernel


@pytest.fixture
def kernel(shared_kernel):
    """One kernel for all tests, on local[2]. A test that changes the context uses `restarted` as well."""
    shared_kernel.run("import emberglass; emberglass.automatic_cards(True)")
    return shared_kernel


@pytest.fixture
def restarted(kernel):
    yield
    kernel.run("%spark stop\nemberglass.configure({})")
