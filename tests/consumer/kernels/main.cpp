void start(float* x);

int main(int argc, char** /*argv*/) {
  if (argc > 1) start(nullptr);
}
