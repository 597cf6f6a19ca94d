"""Lets the Linux toolchain compile for Darwin, with nothing but its own files.

The standard library is built again from its interface, with Objective-C interop, so the compiler
checks availability and counts references as it does on a Mac. Foundation, Dispatch and XCTest stay
Linux's: their binary modules only get another triple. The result can be compiled, but not linked.
"""
import hashlib, json, os, pathlib, shutil, subprocess

INFO = json.loads(subprocess.check_output(["swiftc", "-print-target-info"]))
HOST, TOOLCHAIN = INFO["target"]["triple"], pathlib.Path(INFO["paths"]["runtimeResourcePath"])
HOST_ARCH = HOST.split("-")[0]
ARCH = HOST_ARCH.replace("aarch64", "arm64")
# For each platform: its name in a triple, its oldest version that Package.swift supports, and the
# folders of the toolchain for its devices and its simulator. On x86-64 the compiler assumes the latter.
PLATFORMS = {
    "macOS": ("macos", "13.0", "macosx", None),
    "iOS": ("ios", "16.0", "iphoneos", "iphonesimulator"),
    "tvOS": ("tvos", "16.0", "appletvos", "appletvsimulator"),
    "watchOS": ("watchos", "9.0", "watchos", "watchsimulator"),
    "visionOS": ("xros", "1.0", "xros", None),
}
FOLDER = pathlib.Path(__file__).resolve().parent.parent / ".build/apple/toolchain"
STAMP = hashlib.sha256(INFO["compilerVersion"].encode() + pathlib.Path(__file__).read_bytes()).hexdigest()
# Only an SDK tells which version of visionOS has what a version of iOS introduced.
SDK_SETTINGS = {"Version": "26.0", "MaximumDeploymentTarget": "26.0.99", "CanonicalName": "xros26.0",
                "VersionMap": {"iOS_visionOS": {"17.1": "1.0", "18.0": "2.0", "26.0": "26.0"}}}
# The compiler looks this type up whenever Objective-C interop is on.
OBJC_POINTER = """
@frozen public struct AutoreleasingUnsafeMutablePointer<Pointee> {
  public let _rawValue: Builtin.RawPointer
  public var pointee: Pointee { get nonmutating set }
}
"""

def options(platform):
    """The options with which swiftc compiles for the oldest supported version of a platform."""
    system, version, _, _ = PLATFORMS[platform]
    return ["-target", f"{ARCH}-apple-{system}{version}", "-clang-target", HOST,
            "-sdk", FOLDER / "sdk", "-enable-objc-interop", "-Xcc", "-fobjc-runtime=macosx-13.0",
            "-resource-dir", FOLDER, "-Xcc", "-ivfsoverlay", "-Xcc", FOLDER / "glibc.json",
            "-module-cache-path", FOLDER / "cache", "-plugin-path", TOOLCHAIN / "host/plugins",
            "-in-process-plugin-server-path", TOOLCHAIN / "host/libSwiftInProcPluginServer.so"]

def old_triple(platform):
    """A triple that is as long as the host's, so that it can replace that in a binary module."""
    system, _, _, simulator_folder = PLATFORMS[platform]
    if ARCH == "x86_64" and simulator_folder:
        return f"amd64--{system}".ljust(len(HOST) - len("-simulator"), "0") + "-simulator"
    return f"{ARCH}-apple-{system}1.".ljust(len(HOST), "0")

def module_file(name, platform):
    system, _, folder, simulator_folder = PLATFORMS[platform]
    if ARCH == "x86_64" and simulator_folder:
        system, folder = f"{system}-simulator", simulator_folder
    file = FOLDER / folder / f"{name}.swiftmodule/{ARCH}-apple-{system}.swiftmodule"
    file.parent.mkdir(parents=True, exist_ok=True)
    return file

def install(name, binary, triple):
    for platform in PLATFORMS:
        module_file(name, platform).write_bytes(binary.replace(triple.encode(), old_triple(platform).encode()))

def build_from_interface(name, change=lambda text: text):
    triple = f"{ARCH}-apple-macosx10.15.0"[:len(HOST)]
    text = (TOOLCHAIN / f"linux/{name}.swiftmodule/{HOST}.swiftinterface").read_text()
    text = text.replace(HOST, triple).replace("-disable-objc-interop", "-enable-objc-interop")
    interface, output = FOLDER / f"{name}.swiftinterface", FOLDER / f"{name}.built"
    interface.write_text(change(text.replace(" -O ", " -Onone ", 1)))
    subprocess.run(["swiftc", "-frontend", "-compile-module-from-interface", "-module-name", name,
                    *options("macOS"), *(["-parse-stdlib"] if name == "Swift" else []),
                    interface, "-o", output], check=True)
    install(name, output.read_bytes(), triple)

def prepare():
    """Makes the folder, unless it was made for this compiler by this script."""
    if (FOLDER / STAMP).exists():
        return
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    for entry in TOOLCHAIN.iterdir():
        if entry.name != "linux":
            os.symlink(entry, FOLDER / entry.name)
    # With / itself as the SDK, the compiler would take the package's own modules for the SDK's.
    (FOLDER / "sdk").mkdir()
    os.symlink("/usr", FOLDER / "sdk/usr")
    (FOLDER / "sdk/SDKSettings.json").write_text(json.dumps(SDK_SETTINGS))
    glibc = TOOLCHAIN / "linux" / HOST_ARCH
    (FOLDER / "glibc.json").write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [
        {"name": f"{FOLDER}/sdk/usr/include/{name}", "type": "file", "external-contents": str(glibc / file)}
        for name, file in [("module.modulemap", "glibc.modulemap"), ("SwiftGlibc.h", "SwiftGlibc.h")]]}))
    for binary in TOOLCHAIN.glob(f"linux/*.swiftmodule/{HOST}.swiftmodule"):
        install(binary.parent.stem, binary.read_bytes(), HOST)
    # The compiler calls the one back-deployed function by itself, and fails to do so in this setup.
    build_from_interface("Swift", lambda text: "".join(
        line for line in text.splitlines(True) if "@backDeployed" not in line) + OBJC_POINTER)
    build_from_interface("Testing")
    (FOLDER / STAMP).touch()
