OBJECTS = transpose.o blur.o
CHECK = rafter check $(OBJECTS:%=--binary %) -d h100-sxm --baseline images.baseline.json --cache rafter.cache

check: $(OBJECTS)
	$(CHECK) --sarif rafter.sarif

baseline: $(OBJECTS)
	$(CHECK) --update

%.o: %.cu
	nvcc -arch=sm_90 -lineinfo -c $< -o $@

.PHONY: check baseline
