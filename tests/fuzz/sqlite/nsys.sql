CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (start, end, demangledName, shortName, registersPerThread, gridX, gridY, gridZ, blockX, blockY, blockZ);
INSERT INTO StringIds VALUES (1, 'blur(float *, int)'), (2, 'blur');
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1700000000000000001, 1700000000000041251, 1, 2, 32, 400, 2, 1, 256, 1, 1);
