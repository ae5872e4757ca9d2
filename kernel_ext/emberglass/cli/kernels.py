"""The kernels that `emberglass lab` offers. Nothing is written to the user's Jupyter folders."""

from typing import Any

from ipykernel.kernelspec import RESOURCES, get_kernel_dict
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpec, KernelSpecManager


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
