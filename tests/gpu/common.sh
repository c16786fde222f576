# What the tests of a card's owner share. Their first argument is the emulator's library.
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
emulator=$1

# copy_with_emulator BACKEND SECTION: fills the folder "copy" with the command, and with the emulator as that backend.
# The real backend's machine code, which is in SECTION, goes beside it for the reader.
copy_with_emulator() {
  mkdir -p copy/bin copy/lib/rafter
  cp "$rafter" copy/bin
  "$CXX" -shared -u rafter_open_backend "$emulator" -o emulator.so
  objcopy -O binary -j "$2" "$BUILD/lib/rafter/$1.so" machine_code
  objcopy --add-section "$2=machine_code" emulator.so "copy/lib/rafter/$1.so"
}
