; What follows a trap in its block still feeds a phi. The trap is not reached.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"

define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %value = load i72, ptr addrspace(1) %in
  %is.zero = icmp eq i72 %value, 0
  br i1 %is.zero, label %bad, label %join

bad:
  call void @llvm.trap()
  %after = mul i72 %value, %value
  call void @llvm.ubsantrap(i8 1)
  br label %join

join:
  %result = phi i72 [ %value, %entry ], [ %after, %bad ]
  store i72 %result, ptr addrspace(1) %out
  ret void
}
