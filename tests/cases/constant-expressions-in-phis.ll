; Phis of addresses and of odd expressions, with repeated and unreachable predecessors.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"

@table = internal addrspace(1) constant [4 x i24] [i24 1, i24 2, i24 3, i24 4]

define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %choice = load i8, ptr addrspace(1) %in
  switch i8 %choice, label %other [ i8 11, label %join
                                    i8 12, label %join ]
other:
  br label %join

dead:
  %itself = add i96 %itself, 1
  %around = getelementptr i24, ptr addrspace(1) %around, i96 %itself
  %lanes = insertelement <5 x i96> %lanes, i96 %itself, i32 1
  %lane = extractelement <5 x i96> %lanes, i32 0
  br i1 poison, label %dead, label %join

join:
  %place = phi ptr addrspace(1) [ getelementptr (i24, ptr addrspace(1) @table, i32 2), %entry ],
                                [ getelementptr (i24, ptr addrspace(1) @table, i32 2), %entry ],
                                [ @table, %other ], [ %around, %dead ]
  %number = phi i96 [ ptrtoint (ptr addrspace(1) @table to i96), %entry ],
                    [ ptrtoint (ptr addrspace(1) @table to i96), %entry ],
                    [ 0, %other ], [ %lane, %dead ]
  %first = inttoptr i96 %number to ptr addrspace(1)
  %a = load i24, ptr addrspace(1) %place
  %b = load i24, ptr addrspace(1) %first
  %both = shl i24 %a, %b
  store i24 %both, ptr addrspace(1) %out
  ret void
}
