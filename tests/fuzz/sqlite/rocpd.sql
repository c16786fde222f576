CREATE TABLE dispatches (id, guid, dispatch_id, name, start, end, grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z, vgpr_count, accum_vgpr_count);
CREATE VIEW kernels AS SELECT *, end - start AS duration FROM dispatches;
CREATE TABLE counters_collection (guid, dispatch_id, counter_name, value);
INSERT INTO dispatches VALUES (1, 'g', 1, 'blur', 1000, 42250, 102400, 1, 1, 256, 1, 1, 24, 160), (2, 'g', 2, 'edge', 50000, 51000, 64, 1, 1, 64, 1, 1, 8, 0);
INSERT INTO counters_collection VALUES ('g', 1, 'FETCH_SIZE', 10.5), ('g', 1, 'WRITE_SIZE', 2.0), ('g', 1, 'SQ_WAVES', 1600.0);
