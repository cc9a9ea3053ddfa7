#include "plot_index/readers/python-packages.h"

#include <string.h>

/* Each name stands between two spaces. The standard library's lacks the names that people give their own
 * scripts, such as profile and trace. */
static const char libraries[] =
    " "
    "__future__ _collections_abc _colorize _compat_pickle _compression _markupbase _py_abc _pydatetime "
    "_pydecimal _pyio _sitebuiltins _strptime _threading_local _weakrefset abc annotationlib argparse ast "
    "asyncio base64 bdb bisect bz2 cProfile codecs codeop collections compileall compression concurrent "
    "configparser contextlib contextvars copy copyreg csv ctypes curses dataclasses datetime dbm decimal "
    "difflib dis distutils doctest email encodings ensurepip enum filecmp fileinput fnmatch fractions "
    "ftplib functools genericpath getopt getpass gettext glob graphlib gzip hashlib heapq hmac html http "
    "imaplib importlib inspect io ipaddress json linecache locale logging lzma mimetypes modulefinder "
    "multiprocessing netrc ntpath nturl2path numbers opcode operator optparse os pathlib pdb pickle "
    "pickletools pkgutil platform plistlib poplib posixpath pprint pstats py_compile pyclbr pydoc "
    "pydoc_data queue random re reprlib rlcompleter runpy secrets selectors shelve shlex shutil signal "
    "site smtplib socket socketserver sqlite3 sre_compile sre_constants sre_parse ssl statistics string "
    "stringprep struct subprocess sysconfig tabnanny tarfile tempfile textwrap threading timeit tkinter "
    "tokenize tomllib traceback tracemalloc types typing unittest urllib uuid venv warnings weakref "
    "webbrowser wsgiref xml xmlrpc zipapp zipfile zipimport zoneinfo "
    /* Packages that training jobs commonly use. */
    "IPython PIL _pytest absl accelerate aiohttp albumentations ale_py apex attr boto3 botocore brax "
    "certifi chex click cloudpickle cupy cv2 dateutil deepspeed diffusers dill dm_control dm_env "
    "einops envpool equinox filelock flash_attn flax fsspec functorch google grpc gym gymnasium h5py "
    "haiku huggingface_hub hydra ipykernel jax jaxlib jinja2 joblib keras lightning lightning_fabric "
    "llvmlite matplotlib minigrid mlflow mpi4py mpmath mujoco mujoco_py networkx numba numpy omegaconf "
    "optax orbax packaging pandas peft pettingzoo pkg_resources pluggy polars psutil pyarrow pydantic "
    "pygame pyinstrument pytest pytorch_lightning ray requests rich safetensors sb3_contrib scipy "
    "setuptools shimmy six skimage sklearn stable_baselines3 sympy tensorboard tensorboardX tensordict "
    "tensorflow tianshou timm tokenizers torch torchaudio torchgen torchmetrics torchrl torchvision "
    "tornado tqdm traitlets transformers triton trl typing_extensions tyro urllib3 vllm wandb xformers "
    "yaml zmq ";

static const char *const frameworks[] = {"torch", "jax", "jaxlib", "tensorflow", NULL};

gboolean rls_python_short_path_is_library(const char *file)
{
    char word[32];
    gsize size = strcspn(file, "/\\.");
    if (size == 0 || size > sizeof word - 3)
        return FALSE;
    g_snprintf(word, sizeof word, " %.*s ", (int)size, file);
    return strstr(libraries, word) != NULL;
}

gboolean rls_python_path_is_framework(const char *file)
{
    const char *packages = g_strrstr(file, "-packages");
    const char *path = packages && packages[strlen("-packages")] ? packages + strlen("-packages/") : file;
    gsize size = strcspn(path, "/\\");
    for (const char *const *name = frameworks; *name; name++)
        if (path[size] && size == strlen(*name) && memcmp(path, *name, size) == 0)
            return TRUE;
    return FALSE;
}
