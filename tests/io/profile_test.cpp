#include <rafter/io/measurements.hpp>
#include <rafter/io/profile/export.hpp>
#include <rafter/report/profile_text.hpp>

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

std::string unused_in(const std::string& text) {
  std::istringstream in(text);
  return report::detail::text(io::profile::stream_export(in, {}, [](const profiled_launch&) {}));
}

/// Each row is a metric's name, unit and value.
std::string ncu_metrics(std::initializer_list<const char*> rows) {
  std::string text = "ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n";
  for (const char* row : rows) text += fmt::format("0,k,{}\n", row);
  return text;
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

TEST_CASE("time and bytes come from whichever counters a file has") {
  CHECK(launches_in(ncu_metrics({"gpu__time_active.avg,usecond,2.5"})) == "k 2500   -1 - -; ");
  CHECK(launches_in(ncu_metrics(
            {"sm__cycles_elapsed.avg,cycle,3000", "sm__cycles_elapsed.avg.per_second,cycle/nsecond,1.5"})) ==
        "k 2000   -1 - -; ");
  CHECK(launches_in(ncu_metrics({"Elapsed Cycles,cycle,3000", "SM Frequency,Mhz,750",
                                 "dram__sectors_read.sum,sector,10", "dram__bytes.sum,Kbyte,1"})) ==
        "k 4000   -1 320 680; ");
  CHECK(launches_in(ncu_metrics({"gpu__time_active.avg,us,9", "Duration,us,10",
                                 "dram__bytes_write.sum.per_second,Gbyte/s,2"})) == "k 10000   -1 - 20000; ");
  CHECK(unused_in(ncu_metrics({"Elapsed Cycles,cycle,3000", "lts__t_bytes.sum,byte,7"})) ==
        "cycles, since the file has no clock; lts__t_bytes.sum");
  CHECK(unused_in("Kernel_Name,Workgroup_Size,LDS_Block_Size,SQ_WAVES,TCC_EA_RDREQ_sum\nk,64,0,1,2\n") ==
        "requests from L2, since the file does not count them by size; SQ_WAVES");
  CHECK(unused_in(ncu_metrics({"Duration,us,10"})).empty());
}

TEST_CASE("a summary gives the time of one call") {
  CHECK(launches_in("Name,Calls,DURATION (usec),AVERAGE (usec)\nk,4,10,2.5\n") == "k 2500   -1 - -; ");
  CHECK(launches_in("Kernel_Name,Count,Sum(ns),Mean(ns),Pct\nk,4,10.0,2.5,100.0\n") == "k 2.5   -1 - -; ");
  const std::string header =
      "|  NAME |     DOMAIN      | CALLS | DURATION (nsec) | AVERAGE (nsec) "
      "|\n|-------|-----------------|-------|-----------------|----------------|\n";
  const std::string own = "| k     | KERNEL_DISPATCH |     2 |           24690 |      1.234e+04 |\n";
  CHECK(launches_in("ROCPROFV3 KERNEL_DISPATCH SUMMARY:\n\n" + header + own + "\nROCPROFV3 SUMMARY:\n\n" +
                    header + "| hipFree | HIP_API | 1 | 7 | 7.000e+00 |\n" + own) == "k 12345   -1 - -; ");
}

TEST_CASE("Nsight Compute's text") {
  CHECK(
      launches_in(R"(==PROF== Disconnected from process 7
[7] app@127.0.0.1
  void k<(int)2>(float *, int) (64, 2, 1)x(256, 1, 1), Context 1, Stream 7, Device 0, CC 9.0
    Section: GPU Speed Of Light Throughput
    -------------------- --------------- ------------
    Metric Name              Metric Unit Metric Value
    -------------------- --------------- ------------
    Duration                     usecond        12,50
    dram__bytes_read.sum            byte    1.048.576
    Registers Per Thread register/thread           40
    -------------------- --------------- ------------

    OPT   This kernel exhibits low compute throughput of 12
  old(int, int), 2021-Jan-05 10:11:12, Context 1, Stream 7
    Section: GPU Speed Of Light
    --------------- --------------- ----------
    Elapsed Cycles            cycle    (!) nan
    Duration                msecond       1,25
    Grid Size                            1.024
    --------------- --------------- ----------
)") ==
      "void k<(int)2>(float *, int) 12500 64x2x1 256x1x1 40 1048576 -; old(int, int) 1250000 1024  -1 - -; ");
  CHECK(launches_in(R"(  k (9, 1, 1)x(32, 1, 1), Device 0, CC 8.9, Invocations 4
    Section: GPU Speed Of Light Throughput
    ----------- ----------- ------- ------- -------
    Metric Name Metric Unit Minimum Maximum Average
    ----------- ----------- ------- ------- -------
    Duration             us    1.00    3.00    2.25
    ----------- ----------- ------- ------- -------
)") == "k 2250 9x1x1 32x1x1 -1 - -; ");
}

TEST_CASE("Nsight Systems prints its kernels among other tables") {
  const std::string text = R"( ** CUDA API Summary (cuda_api_sum):

 Time (%)  Num Calls  Avg (ns)      Name
 --------  ---------  ---------  ----------
     99.0          2  400,000.0  cudaMalloc

[6/8] Executing 'cuda_gpu_kern_sum' stats report

 Time (%)  Instances   Avg (ns)         Name
 --------  ---------  -----------  ---------------
    100.0          3  1,835,798.5  k(int *,  long)

 Time (%)  Count  Avg (ns)      Operation
 --------  -----  --------  ------------------
    100.0      1     672.0  [CUDA memcpy HtoD]
)";
  CHECK(launches_in(text) == "k(int *,  long) 1835798.5   -1 - -; ");
  CHECK_THAT(unused_in(text), mentions("not kernels"));
  CHECK(launches_in("Time (%),Instances,Avg (ns),Style,Range\n9,1,5,PushPop,all\n\nTime (%),Num Calls,Avg "
                    "(ns),Name\n9,1,5,cudaFree\n\n"
                    "Processing [a.sqlite]...\nTime (%),Instances,Avg (ns),Name\n9,1,7,k\n\nProcessing "
                    "[a.sqlite]...\nTotal (MB),Events,Kind\n1,2,x\n") == "k 7   -1 - -; ");
  CHECK(launches_in("Time (%),Num Calls,Avg (ns),Name\n9,1,5,cudaFree\n") == "cudaFree 5   -1 - -; ");
}

TEST_CASE("nvprof") {
  CHECK(launches_in(R"(==1== Profiling result:
            Type  Time(%)      Time     Calls       Avg       Min       Max  Name
 GPU activities:   60.00%  36.352us         4  9.0880us  8.9920us  9.2160us  [CUDA memcpy HtoD]
                   40.00%  22.304ms         2  11.152ms  11.009ms  11.296ms  k(char*, int)
      API calls:   99.00%  100.00ms         1  100.00ms  100.00ms  100.00ms  cudaMalloc
                    1.00%     610ns         1     610ns     610ns     610ns  cudaFree
)") == "k(char*, int) 11152000   -1 - -; ");
  CHECK(launches_in(R"(   Start  Duration            Grid Size      Block Size     Regs*  Name
356.08ms  1.5360us            (292 2 1)       (128 1 1)        16  k(float*) [105]
Regs: Number of registers used per CUDA thread.
)") == "k(float*) 1536 292x2x1 128x1x1 16 - -; ");
  CHECK(launches_in("Type,Time,Calls,Avg,Name\n,ms,,us,\n\"GPU activities\",0.4,10,41.25,k\n\"API "
                    "calls\",1,1,1,cudaFree\n") == "k 41250   -1 - -; ");
  CHECK(
      launches_in(
          R"x(Invocations               Metric Name          Metric Description         Min         Max         Avg
Device "Tesla V100 (0)"
    Kernel: k(float*)
          2    dram_read_transactions    Device Memory Read Trans          90         110         100
)x") == "k(float*) -   -1 3200 -; ");
}

TEST_CASE("a benchmark's aggregates count only in place of its runs") {
  const auto entry = [](const char* name, const char* type, int time) {
    return fmt::format(R"({{"name": "{}", "run_type": "{}", "real_time": {}}})", name, type, time);
  };
  const std::string text = fmt::format(R"({{"benchmarks": [{}, {}, {}, {}, {}, {}]}})",
                                       entry("a", "iteration", 5), entry("a_median", "aggregate", 6),
                                       entry("a_stddev", "aggregate", 1), entry("b_mean", "aggregate", 7),
                                       entry("b_median", "aggregate", 8), entry("b_stddev", "aggregate", 2));
  CHECK(launches_in(text) == "a 5   -1 - -; b_median 8   -1 - -; ");
  CHECK(launches_in(text, {"a_median"}) == "a_median 6   -1 - -; ");
}

TEST_CASE("nvbench and PyTorch") {
  const auto summary = [](const char* runs, const char* seconds) {
    return fmt::format(R"({{"tag": "nv/{}/time/gpu/mean", "data": [{{"name": "value", "value": "{}"}}]}})",
                       runs, seconds);
  };
  CHECK(launches_in(fmt::format(
            R"({{"benchmarks": [{{"name": "k", "states": [{{"name": "N=1", "summaries": [{}, {}]}},
    {{"name": "N=2", "summaries": [{}]}}, {{"name": "N=3", "summaries": null}}]}}]}})",
            summary("cold", "3e-6"), summary("batch", "2e-6"), summary("cold", "5e-6"))) ==
        "k N=1 2000   -1 - -; k N=2 5000   -1 - -; ");
  CHECK(launches_in(R"({"traceEvents": [{"cat": "cpu_op", "name": "k", "dur": 9, "args": {"grid": "some"
}
},
    {"cat": "kernel", "name": "NaN", "ts": 1, "dur": 2.5, "args": {"grid": [4, 1, 1], "block": [64, 1, 1], "registers per thread": 32, "x": -Infinity}}]
})") == "NaN 2500 4x1x1 64x1x1 32 - -; ");
  CHECK(
      launches_in(
          R"([{"cat": "cuda_runtime", "name": "hipExtModuleLaunchKernel", "args": {"correlation": 7, "grid": [512, 1, 1]}},
    {"cat": "kernel", "name": "a", "dur": 1, "args": {"correlation": 7, "kind": "Dispatch Kernel", "grid": [512, 1, 1], "block": [256, 1, 1]}},
    {"cat": "kernel", "name": "b", "dur": 1, "args": {"correlation": 8, "kind": "Dispatch Kernel", "grid": [512, 1, 1], "block": [256, 1, 1]}}])") ==
      "a 1000 2x1x1 256x1x1 -1 - -; b 1000  256x1x1 -1 - -; ");
  CHECK_THROWS_WITH(launches_in(R"({"traceEvents": [{"cat": "cpu_op"}]})"),
                    mentions("ProfilerActivity.CUDA"));
}

TEST_CASE("the rows of one launch need not be neighbours") {
  CHECK(launches_in("ID,Kernel Name,Metric Name,Metric Unit,Metric "
                    "Value\n0,a,Duration,ns,5\n1,b,Duration,ns,6\n0,a,dram__bytes_read.sum,byte,7\n") ==
        "a 5   -1 7 -; b 6   -1 - -; ");
}

TEST_CASE("a description meets the median launch of its own name and grid") {
  const scratch_folder folder;
  const std::string file = folder.with(
      "Duration (ns),GrdX,GrdY,GrdZ,BlkX,BlkY,BlkZ,Name\n90,4,1,1,256,1,1,scale\n10,4,1,1,256,1,1,scale\n"
      "20,4,1,1,256,1,1,scale\n70,8,1,1,256,1,1,scale\n80,8,1,1,256,1,1,scale\n50,4,1,1,256,1,1,scale_"
      "twice\n");
  const auto matched = [&](const char* name, int count, const char* chosen = "") {
    return io::detail::read_measurement_of(
        to_dynamic(kernel(name, items(count))), file, chosen,
        [&](const auto& sink) { io::profile::stream_export(file, {chosen}, sink); });
  };
  CHECK(matched("scale", 1024).measured.time / 1_ns == near(20));
  CHECK((matched("scale", 1024).same_grid() && matched("scale", 1024).same_name()));
  CHECK_FALSE(matched("scale", 4096).same_grid());
  CHECK(matched("other", 1024, "twice").measured.time / 1_ns == near(50));
  CHECK_FALSE(matched("other", 1024, "twice").same_name());
  CHECK_THROWS_WITH(matched("other", 1024), mentions("among: scale; scale_twice"));
}

TEST_CASE("an odd line loses none of the kernels after it") {
  CHECK(launches_in("Name,Duration (ns),Note\nk,100,\n\nj,n/a,failed\nm,.5,\n") ==
        "k 100   -1 - -; j -   -1 - -; m 0.5   -1 - -; ");
  const std::string interrupted =
      "     Time  Calls      Avg  Name\n 2.0000us      2  1.000us  k\ndone\n 3.0000us      1  3.000us  j\n";
  CHECK(launches_in(interrupted) == "k 1000   -1 - -; j 3000   -1 - -; ");
  CHECK(unused_in(interrupted) == "lines in a table that are not its rows");
  CHECK(launches_in("[{\"name\": \"progress\"}]\nName,Duration (ns),Type\nk,1,memory bound\n") ==
        "k 1   -1 - -; ");
  CHECK(launches_in("{ \"schemaVersion\": 1,\n\"traceEvents\": [{\"cat\": \"kernel\", \"name\": \"k\", "
                    "\"dur\": 3}]}") == "k 3000   -1 - -; ");
}

TEST_CASE("no unit of time is guessed") {
  CHECK(launches_in("Name,Calls,Avg,Total Time (ms)\nk,2,1.5,3\n") == "k 1500000   -1 - -; ");
  CHECK(launches_in("Kernel_Name,Start_Timestamp,End_Timestamp,Mean\nk,1000,3000,7\n") ==
        "k 2000   -1 - -; ");
  CHECK_THROWS_WITH(launches_in("name,calls,average\nk,2,24.2\n"), mentions("the unit of '24.2'"));
}

TEST_CASE("the host's calls and a second summary add no kernels") {
  const std::string summary = "\nTotal Time (ns),Instances,Avg (ns),Name\n2000,2,1000,k\n";
  for (const char* first : {"Total Time,Calls,Average,Minimum,Name\n9,3,3,1,cudaMalloc\n",
                            "Start (ns),Duration (ns),Name,Result,T-Pri\n1,5,cudaMalloc,0,20\n",
                            "Total Time (ns),Instances,Avg (ns),GridXYZ,Name\n2000,2,1000,4 1 1,k\n"})
    CHECK(launches_in(first + summary) == "k 1000   -1 - -; ");
}

TEST_CASE("printed metrics of two GPUs, and of a file that is cut short") {
  const std::string launch =
      "  k (4, 1, 1)x(256, 1, 1), Invocations 3\n  ---------------------- -- -------\n  "
      "gpu__time_duration.sum us    ";
  CHECK(launches_in("Device 0\n" + launch + "1.50\n\nDevice 1\n" + launch + "9.50\n") ==
        "k 1500 4x1x1 256x1x1 -1 - -; k 9500 4x1x1 256x1x1 -1 - -; ");
  CHECK(launches_in(launch + " n/a\n") == "k - 4x1x1 256x1x1 -1 - -; ");
  CHECK_THROWS_WITH(launches_in(launch + "1"), mentions("cut short"));
}

TEST_CASE("a start that is rounded by more than the duration is left out") {
  std::istringstream in(
      "    Start  Duration  Grid Size  Name\n 1.23456s  4.0000us    (1 1 1)  k\n 1.2345ms  4.0000us    (1 1 "
      "1)  k\n");
  const std::vector<profiled_launch> launches = io::profile::read_export(in);
  CHECK((!launches.at(0).start && launches.at(1).start));
}

TEST_CASE("two names for one of AMD's counters do not add up") {
  CHECK(launches_in("Dispatch_Id,Kernel_Name,Workgroup_Size,Counter_Name,Counter_Value\n1,k,64,FETCH_SIZE,"
                    "1\n1,k,64,FetchSize,1\n") == "k -  64 -1 1024 -; ");
}

TEST_CASE("the median counts calls, and long names stay apart") {
  const scratch_folder folder;
  const auto time_in = [&](const std::string& rows) {
    const std::string file = folder.with("Name,Calls,AverageNs\n" + rows);
    return io::detail::read_measurement_of(
               to_dynamic(kernel("k", items(1))), file, "",
               [&](const auto& sink) { io::profile::stream_export(file, {}, sink); })
               .measured.time /
           1_ns;
  };
  CHECK(time_in("k,1000,10\nk,1,90\n") == near(10));
  CHECK(time_in("k,1,\nk,1,\nk,1,30\n") == near(30));
  const std::string start = "k<" + std::string(200, '0');
  CHECK_THROWS_WITH(time_in(start + "1>,1,10\n" + start + "2>,1,90\n"), mentions("001>; ...000"));
  for (const char* spelling : {"unnamed>::k<int>", "void (anonymous namespace)::k<int>(int)"})
    CHECK(io::profile::detail::comparable_name(spelling) == "k<int>");
}
