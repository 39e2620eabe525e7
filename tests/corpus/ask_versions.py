"""ask_versions.py FOLDER PROJECT FILE...: prints what the libraries of an installed wheel say their versions are.

It loads and runs them, so it has a process of its own. Each answer is [file, component, version]; one that comes
through the project's Python interface has no file.
"""

import ctypes
import json
import re
import sys
from ctypes import byref, c_char_p, c_int, c_void_p
from pathlib import Path


def text(function, *arguments):
    function.restype = c_char_p
    return function(*arguments).decode()


def held(symbol):
    return ctypes.cast(symbol, ctypes.POINTER(c_char_p))[0].decode()


def dotted(number, *units):
    return ".".join(str(number % above // unit) for above, unit in zip((1 << 62, *units), units, strict=False))


def number(*units):
    return lambda function, _: dotted(function(), *units)


def variable(*units):
    return lambda symbol, _: dotted(ctypes.cast(symbol, ctypes.POINTER(c_int))[0], *units)


def three(function, *first):
    parts = c_int(), c_int(), c_int()
    function(*first, *map(byref, parts))
    return ".".join(str(part.value) for part in parts)


def freetype(function, library):
    handle = c_void_p()
    library.FT_Init_FreeType(byref(handle))
    return three(function, handle)


def nghttp2(function, _):
    function.restype = ctypes.POINTER(c_char_p)
    return function(0)[1].decode()


def pcre2(function, _):
    buffer = ctypes.create_string_buffer(64)
    function(11, buffer)
    return buffer.value.decode()


def sasl(function, _):
    version = c_int()
    function(None, byref(version))
    return f"{version.value >> 24}.{version.value >> 16 & 255}.{version.value & 65535}"


def ldap(function, _):
    class Info(ctypes.Structure):
        _fields_ = [("versions", c_int * 3), ("extensions", c_void_p), ("vendor", c_char_p), ("number", c_int)]

    info = Info((1, 0, 0))
    function(None, 0, byref(info))
    return dotted(info.number, 10000, 100, 1)


def proj(function, _):
    class Info(ctypes.Structure):
        _fields_ = [("numbers", c_int * 3), ("rest", c_void_p * 8)]

    function.restype = Info
    return ".".join(map(str, function().numbers))


def speex(function, _):
    version = c_char_p()
    function(9, byref(version))
    return version.value.decode()


def plain(function, _):
    return text(function)


def with_null(function, _):
    return text(function, None)


QUESTIONS = {
    "OpenSSL_version": ("OpenSSL", lambda function, _: text(function, 0)),
    "gnutls_check_version": ("GnuTLS", with_null),
    "nettle_version_major": ("Nettle", lambda function, library: f"{function()}.{library.nettle_version_minor()}"),
    "asn1_check_version": ("libtasn1", with_null),
    "sodium_version_string": ("libsodium", plain),
    "sasl_version": ("Cyrus-SASL", sasl),
    "ldap_get_option": ("OpenLDAP", ldap),
    "curl_version": ("curl", plain),
    "nghttp2_version": ("nghttp2", nghttp2),
    "zmq_version": ("ZeroMQ", lambda function, _: three(function)),
    "PQlibVersion": ("libpq", number(10000, 1)),
    "sqlite3_libversion": ("SQLite", plain),
    "H5get_libversion": ("HDF5", lambda function, _: three(function)),
    "nc_inq_libvers": ("netCDF", plain),
    "XML_ExpatVersion": ("Expat", plain),
    "json_c_version": ("json-c", plain),
    "xmlParserVersion": ("libxml2", lambda symbol, _: dotted(int(held(symbol)[:5]), 10000, 100, 1)),
    "zlibVersion": ("zlib", plain),
    "lzma_version_string": ("xz", plain),
    "ZSTD_versionString": ("zstd", plain),
    "BrotliDecoderVersion": ("Brotli", number(1 << 24, 1 << 12, 1)),
    "blosc_get_version_string": ("Blosc", plain),
    "png_get_libpng_ver": ("libpng", with_null),
    "TIFFGetVersion": ("libtiff", plain),
    "WebPGetDecoderVersion": ("libwebp", number(65536, 256, 1)),
    "opj_version": ("OpenJPEG", plain),
    "avifVersion": ("libavif", plain),
    "cmsGetEncodedCMMversion": ("lcms2", number(1000, 10)),
    "FT_Library_Version": ("FreeType", freetype),
    "hb_version_string": ("HarfBuzz", plain),
    "FcGetVersion": ("Fontconfig", number(10000, 100, 1)),
    "av_version_info": ("FFmpeg", plain),
    "x265_version_str": ("x265", lambda symbol, _: held(symbol)),
    "vpx_codec_version_str": ("libvpx", plain),
    "aom_codec_version_str": ("libaom", plain),
    "dav1d_version": ("dav1d", plain),
    "svt_av1_get_version": ("SVT-AV1", plain),
    "vmaf_version": ("VMAF", plain),
    "opus_get_version_string": ("Opus", plain),
    "vorbis_version_string": ("Vorbis", plain),
    "speex_lib_ctl": ("Speex", speex),
    "get_lame_version": ("LAME", plain),
    "get_twolame_version": ("TwoLAME", plain),
    "bd_get_version": ("libbluray", lambda function, _: three(function)),
    "snd_asoundlib_version": ("alsa-lib", plain),
    "GDALVersionInfo": ("GDAL", lambda function, _: text(function, b"RELEASE_NAME")),
    "GEOSversion": ("GEOS", plain),
    "proj_info": ("PROJ", proj),
    "__gmp_version": ("GMP", lambda symbol, _: held(symbol)),
    "_libiconv_version": ("libiconv", variable(256, 1)),
    "_libunistring_version": ("libunistring", variable(65536, 256, 1)),
    "pcre_version": ("PCRE", plain),
    "pcre2_config_8": ("PCRE2", pcre2),
}

# Pillow is not asked for zlib_ng. It gives the version of a header, also where it links the system's zlib.
THROUGH_PYTHON = {
    "pillow": """
from PIL import features
names = {"freetype2": "FreeType", "littlecms2": "lcms2", "webp": "libwebp", "avif": "libavif", "jpg_2000": "OpenJPEG",
         "libjpeg_turbo": "libjpeg-turbo", "libtiff": "libtiff"}
said = {name: features.version(key) for key, name in names.items() if key in features.get_supported()}""",
    "lxml": """
from lxml import etree
said = {"libxml2": "%d.%d.%d" % etree.LIBXML_VERSION, "libxslt": "%d.%d.%d" % etree.LIBXSLT_VERSION}""",
    "cryptography": """
from cryptography.hazmat.backends.openssl import backend
said = {"OpenSSL": backend.openssl_version_text()}""",
    "h5py": "import h5py; said = {'HDF5': h5py.version.hdf5_version}",
    "shapely": "import shapely; said = {'GEOS': shapely.geos_version_string}",
    "pyzmq": "import zmq; said = {'ZeroMQ': zmq.zmq_version()}",
    "psycopg2_binary": "import psycopg2; said = {'libpq': dotted(psycopg2.extensions.libpq_version(), 10000, 1)}",
    "pyproj": "import pyproj; said = {'PROJ': pyproj.proj_version_str}",
    "av": "import av; said = {'FFmpeg': getattr(av, 'ffmpeg_version_info', None)}",
    "pyarrow": "import pyarrow; said = {'Arrow': pyarrow.cpp_version}",
    "rasterio": "import rasterio; said = {'GDAL': rasterio.__gdal_version__}",
}


def file_of(symbol):
    """dlsym also searches the libraries that a file links."""
    info = (c_char_p * 4)()
    ctypes.CDLL(None).dladdr(symbol, info)
    return Path(info[0].decode()).resolve()


def answers(folder, project, files):
    scope = {"dotted": dotted}
    exec(THROUGH_PYTHON[project], scope)
    yield from ((None, name, said) for name, said in scope["said"].items() if said)
    for file in files:
        try:
            library = ctypes.CDLL(folder / file)
        except OSError:
            continue  # It loads only after a library that this project does not import by itself.
        for symbol, (name, ask) in QUESTIONS.items():
            if hasattr(library, symbol) and file_of(library[symbol]) == (folder / file).resolve():
                yield file, name, ask(library[symbol], library)


if __name__ == "__main__":
    sys.path.insert(0, sys.argv[1])
    found = answers(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
    version = re.compile(r"\d+(\.\d+)+([a-z]\b)?")
    print(json.dumps([[file, name, version.search(said)[0]] for file, name, said in found if version.search(said)]))
