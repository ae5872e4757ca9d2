"""The kernels that `emberglass lab` offers, and that `grade` and `verify` start.

Nothing is written to the user's Jupyter folders.
"""

from typing import Any, TypeVar

import zmq
from ipykernel.kernelspec import RESOURCES, get_kernel_dict
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpec, KernelSpecManager
from jupyter_client.manager import KernelManager

Manager = TypeVar("Manager", bound=KernelManager)


def encryption_options(manager_class: type) -> dict[str, Any]:
    """Without encryption, anyone on a shared machine can read a kernel's output from its port."""
    supported = hasattr(manager_class, "transport_encryption") and zmq.has("curve")
    return {"transport_encryption": "auto"} if supported else {}


def kernel_manager(manager_class: type[Manager], **options: Any) -> Manager:
    """For a kernel that no browser uses."""
    return manager_class(
        kernel_spec_manager=EmberglassKernels(), **encryption_options(manager_class), **options
    )


class EmberglassKernels(KernelSpecManager):
    """One Python kernel, which loads the extension, beside the user's kernels for other languages.

    A downloaded notebook names its author's kernel. When that is missing, JupyterLab takes the one kernel
    of the same language, so other Python kernels are left out.
    """

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        if kernel_name != NATIVE_KERNEL_NAME:
            return super().get_kernel_spec(kernel_name)
        spec = get_kernel_dict(extra_arguments=["--ext=emberglass"])
        return KernelSpec(resource_dir=RESOURCES, **spec | {"display_name": "Python 3 (Emberglass)"})

    def get_all_specs(self) -> dict[str, Any]:
        return {
            name: found
            for name, found in super().get_all_specs().items()
            if name == NATIVE_KERNEL_NAME or found["spec"]["language"].lower() != "python"
        }
