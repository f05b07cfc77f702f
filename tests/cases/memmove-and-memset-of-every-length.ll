; Lengths on both sides of whole runs, moved both ways by distances on both sides of a run.
target triple = "spir64-unknown-unknown"

define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 128, i1 false)
  br label %loop

loop:
  %length = phi i64 [ 0, %entry ], [ %next, %loop ]
  %spread = mul i64 %length, 7
  %distance = urem i64 %spread, 37
  %to = getelementptr i8, ptr addrspace(1) %out, i64 %distance
  %from = getelementptr i8, ptr addrspace(1) %out, i64 18
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 %length, i1 false)
  %byte = trunc i64 %spread to i8
  store i8 %byte, ptr addrspace(1) %to
  %upper = getelementptr i8, ptr addrspace(1) %to, i64 128
  call void @llvm.memset.p1.i64(ptr addrspace(1) %upper, i8 %byte, i64 %length, i1 false)
  %next = add i64 %length, 1
  %more = icmp ult i64 %next, 51
  br i1 %more, label %loop, label %end

end:
  %cleared = getelementptr i8, ptr addrspace(1) %out, i64 171
  call void @llvm.memset.p1.i64(ptr addrspace(1) %cleared, i8 0, i64 5, i1 false)
  ret void
}

declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memmove.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)
