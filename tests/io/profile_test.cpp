#include <rafter/io/measurements.hpp>

#include "io/files.hpp"
#include "support.hpp"

namespace {

std::string launches_in(const std::string& text, const io::profile::options& how = {}) {
  std::istringstream in(text);
  std::string out;
  const auto figure = [](const auto& q, double unit = 1) {
    return q ? fmt::format("{:.10g}", q->value / unit) : "-";
  };
  for (const profiled_launch& l : io::profile::read_export(in, how)) {
    out += fmt::format("{} {} {} {} {} {} {}; ", l.kernel, figure(l.time, 1e-9), fmt::join(l.grid, "x"),
                       fmt::join(l.block, "x"), l.registers.value_or(-1), figure(l.counters.dram_read),
                       figure(l.counters.dram_write));
  }
  return out;
}

std::string ncu_long(const std::string& unit, const std::string& time) {
  return R"x(==PROF== Connected
some output, with commas
"ID","Kernel Name","Block Size","Grid Size","Section Name","Metric Name","Metric Unit","Metric Value"
"0","k(float *, int)","(256, 1, 1)","(64, 2, 1)","s","gpu__time_duration.sum",")x" +
         unit + "\",\"" + time + "\"\n";
}

}  // namespace

TEST_CASE("Nsight Compute's numbers follow the locale") {
  const std::string expected = "k(float *, int) 41216 64x2x1 256x1x1 -1 - -; ";
  for (const char* time : {"41216", "41,216", "41.216", "41 216", "41\u202f216", "4.1216E+04"})
    CHECK(launches_in(ncu_long("nsecond", time)) == expected);
  CHECK_THAT(launches_in(ncu_long("us", "41,22")), mentions(" 41220 "));
  CHECK_THAT(launches_in(ncu_long("usecond", "1.041,22")), mentions(" 1041220 "));
  CHECK_THROWS_WITH(launches_in(ncu_long("us", "41.216")),
                    mentions("line 4: '41.216'") && mentions("--decimal"));
  CHECK(launches_in(ncu_long("us", "41.216"), {.decimal = io::decimal_mark::point}) == expected);
  CHECK(launches_in(ncu_long("us", "41.216") + "0,\"k(float *, int)\",,,s,other,%,33.26\n") ==
        expected);  // a later row tells
  CHECK(launches_in(as_utf16(ncu_long("ns", "41,216"))) == expected);
  CHECK_THROWS_WITH(launches_in(ncu_long("cycle", "7")), mentions("line 4: the unit"));
  CHECK_THROWS_WITH(launches_in(ncu_long("ns", "soon")), mentions("line 4: 'soon' is not a number"));
}

TEST_CASE("Nsight Compute's other pages") {
  CHECK(
      launches_in(
          R"("ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value","Rule Name","Rule Description"
"0","k","Speed Of Light","Memory Throughput","%","81.50"
"0","k","Speed Of Light","Duration","usecond","12.50"
"0","k","SpeedOfLight","","","","SOLBottleneck","Look at
the next line"
"0","k","Memory","Memory Throughput","Gbyte/second","800.00"
"0","k","Launch Statistics","Grid Size","","1,024"
"0","k","Launch Statistics","Block Size","","256"
"0","k","Launch Statistics","Registers Per Thread","register/thread","40"
)") == "k 12500 1024 256 40 - -; ");
  CHECK(
      launches_in(
          R"x("ID","Kernel Name","Block Size","Grid Size","dram__bytes_read.sum","dram__bytes_write.sum","gpu__time_duration.sum"
"","","","","Kbyte","byte","ms"
"0","k","(32, 8, 1)","(9, 1, 1)","65.54","0","1.50"
)x") == "k 1500000 9x1x1 32x8x1 -1 65540 0; ");
  CHECK(
      launches_in(
          R"x("Process ID","Kernel Name","Block Size","Grid Size","Invocations","Section Name","Metric Name","Metric Unit","Minimum","Maximum","Average"
"7","k","(32, 1, 1)","(9, 1, 1)","3","s","Duration","us","1.00","3.00","2.25"
"7","k","(32, 1, 1)","(18, 1, 1)","1","s","Duration","us","4.00","4.00","4.00"
)x") == "k 2250 9x1x1 32x1x1 -1 - -; k 4000 18x1x1 32x1x1 -1 - -; ");
}

TEST_CASE("Nsight Systems, also as a spreadsheet saves it") {
  CHECK(launches_in("TIME (%),INSTANCES,AVG (NS),NAME\n# a remark\n#DIV/0!,4,2125,k\n") ==
        "k 2125   -1 - -; ");
  CHECK(launches_in("Time (%),Instances,Avg (us),Name\n100.0,4,2.125,\"a<\"\"b\"\", 2>\"\n") ==
        "a<\"b\", 2> 2125   -1 - -; ");
  CHECK(launches_in("\xEF\xBB\xBFMy run;;;\r\n;;;\r\nTime (%);Instances;Avg "
                    "(ns);Name\r\n100,0;4;2125,5;k\r\n;;;\r\n") == "k 2125.5   -1 - -; ");
  CHECK(launches_in("Duration (ns),GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Reg/Trd,Name\n9,,,,,,,,[CUDA memcpy "
                    "HtoD]\n70,2,3,1,8,8,1,16,k\n") == "k 70 2x3x1 8x8x1 16 - -; ");
  CHECK_THROWS_WITH(launches_in("Instances,Avg (ns),Name\n4,2125,5,k\n"), mentions("line 2: has 4 cells"));
  CHECK_THROWS_WITH(launches_in("Instances,Avg (ns),Name\n4,21"), mentions("cut short"));
}

TEST_CASE("AMD counts threads, KiB, and overlapping requests") {
  const std::string header =
      "Dispatch_Id,Kernel_Name,Grid_Size,Workgroup_Size,VGPR_Count,Start_Timestamp,End_Timestamp,";
  CHECK(launches_in(header +
                    "Counter_Name,Counter_Value\n1,k,1000,256,8,9007199254740993,9007199254741000,FETCH_SIZE,"
                    "10.500\n1,k,1000,256,8,9007199254740993,9007199254741000,WRITE_SIZE,2\n") ==
        "k 7 4 256 8 10752 2048; ");
  CHECK(launches_in(header + "TCC_EA_RDREQ_sum,TCC_EA_RDREQ_32B_sum,TCC_EA_WRREQ_sum,TCC_EA_WRREQ_64B_sum\n1,"
                             "k,512,256,8,0,5,10.0,2.0,7,3\n") == "k 5 2 256 8 576 320; ");
  CHECK(launches_in(header +
                    "TCC_EA0_RDREQ_sum,TCC_EA0_RDREQ_32B_sum,TCC_BUBBLE_sum\n1,k,512,256,8,0,5,10,2,5\n") ==
        "k 5 2 256 8 896 -; ");
  CHECK(launches_in("Dispatch_Id,Kernel_Name,Grid_Size,Workgroup_Size,Counter_Name,Counter_Value\n1,k,64,64,"
                    "SQ_WAVES,1\n") == "k - 1 64 -1 - -; ");
  CHECK_THROWS_WITH(launches_in(header + "x\n1,k,512,256,8,2.12761E+11,2.12761E+11,0\n"),
                    mentions("line 2: a spreadsheet has rounded the timestamps"));
}

TEST_CASE("Google Benchmark") {
  CHECK(launches_in("{\n\"context\": {\"caches\": [{\"name\": 1}]}, \"benchmarks\": [{\"name\": \"a\", "
                    "\"real_time\": 1.5, \"time_unit\": \"us\"},\n"
                    "{\"name\": \"a_cv\", \"aggregate_unit\": \"percentage\", \"real_time\": NaN}]}") ==
        "a 1500   -1 - -; a_cv -   -1 - -; ");
  CHECK_THROWS_WITH(launches_in("{\n\"items\": 3}"), mentions("not Google Benchmark's"));
  CHECK_THROWS_WITH(launches_in("device,HBMBw\n0,1388.8\n"), mentions("no table of kernels"));
  CHECK_THROWS_WITH(launches_in(""), mentions("is empty"));
}

TEST_CASE("a description meets the median launch of its own name and grid") {
  const scratch_folder folder;
  const std::string file = folder.with(
      "Duration (ns),GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Name\n90,4,1,1,256,1,1,scale\n10,4,1,1,256,1,1,scale\n"
      "20,4,1,1,256,1,1,scale\n70,8,1,1,256,1,1,scale\n80,8,1,1,256,1,1,scale\n50,4,1,1,256,1,1,scale_"
      "twice\n");
  const auto matched = [&](const char* name, int count, const char* chosen = "") {
    return io::read_measurement_of(to_dynamic(kernel(name, items(count))), file, {chosen});
  };
  CHECK(matched("scale", 1024).measured.time / 1_ns == near(20));
  CHECK((matched("scale", 1024).same_grid() && matched("scale", 1024).same_name()));
  CHECK_FALSE(matched("scale", 4096).same_grid());
  CHECK(matched("other", 1024, "twice").measured.time / 1_ns == near(50));
  CHECK_FALSE(matched("other", 1024, "twice").same_name());
  CHECK_THROWS_WITH(matched("other", 1024), mentions("among: scale; scale_twice"));
}
