# require_packages NAME...: installs the Debian packages that are missing, and says so. To be sourced.
require_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. These are needed: $*" >&2
    return
  fi
  local missing=() package as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Debian's main archive has neither cuobjdump nor nvdisasm. This installs conda-forge's into /usr/local if they are missing.
require_disassemblers() {
  ! { command -v cuobjdump && command -v nvdisasm; } >/dev/null || return 0
  local prefix=/usr/local/lib/cuda-disassemblers installer as_root=()
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "cuobjdump and nvdisasm are needed. Put the CUDA Toolkit's on the PATH, or install micromamba so that they can be fetched." >&2
    return 1
  fi
  echo "Installing cuobjdump and nvdisasm"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" "$installer" create -y -q -p $prefix -c conda-forge cuda-cuobjdump=13.0 cuda-nvdisasm=13.0
  "${as_root[@]}" ln -sf $prefix/bin/{cuobjdump,nvdisasm} /usr/local/bin
}
