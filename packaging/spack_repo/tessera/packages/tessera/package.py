"""Tessera's recipe for Spack 1.0. docs/installing.md shows how to use it."""

# Spack brings its own modules, which mypy cannot see.
# mypy: disable-error-code="import-not-found,misc"

from pathlib import Path

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

SCALARS = ("float", "double", "complex_float", "complex_double")


class Tessera(CMakePackage, CudaPackage, ROCmPackage):
    """Block-sparse, batched dense, band and line solvers on Kokkos."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[5].as_uri()

    license("Apache-2.0")

    version("main", branch="main")

    variant(
        "scalars",
        default=",".join(SCALARS),
        values=SCALARS,
        multi=True,
        description="The scalars that Tessera::eti precompiles",
    )
    variant("mkl", default=False, description="Offer MKL as a back end")

    depends_on("cxx", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("kokkos@4.6:")
    depends_on("intel-oneapi-mkl", when="+mkl")
    depends_on("rocsparse", when="+rocm")
    for gpu in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos+cuda+wrapper cuda_arch={gpu}", when=f"+cuda cuda_arch={gpu}")
    for gpu in ROCmPackage.amdgpu_targets:
        depends_on(f"kokkos+rocm amdgpu_target={gpu}", when=f"+rocm amdgpu_target={gpu}")

    conflicts("+cuda", when="+rocm")
    conflicts("cuda_arch=none", when="+cuda", msg="Kokkos needs a cuda_arch")
    conflicts("amdgpu_target=none", when="+rocm", msg="Kokkos needs an amdgpu_target")
    conflicts("^cuda@:12.3", when="+cuda", msg="Tessera needs CUDA 12.4")
    conflicts("%gcc@:11", msg="Tessera needs the C++20 of GCC 12")

    def cmake_args(self) -> list[str]:
        # Kokkos names its own compiler for CUDA only.
        rocm = self.spec.satisfies("+rocm")
        compiler = self.spec["hip"].hipcc if rocm else self["kokkos"].kokkos_cxx
        return [
            self.define("CMAKE_CXX_COMPILER", compiler),
            # Spack's compiler wrappers name the processor.
            self.define("TESSERA_NATIVE", False),
            self.define_from_variant("TESSERA_ETI_SCALARS", "scalars"),
            self.define_from_variant("TESSERA_ENABLE_CUSPARSE", "cuda"),
            self.define_from_variant("TESSERA_ENABLE_CUBLAS", "cuda"),
            self.define_from_variant("TESSERA_ENABLE_ROCSPARSE", "rocm"),
            self.define_from_variant("TESSERA_ENABLE_MKL", "mkl"),
        ]
