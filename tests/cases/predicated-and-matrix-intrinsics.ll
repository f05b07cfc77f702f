; Vector-predicated and matrix intrinsics at odd types.
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"
target triple = "spir64-unknown-unknown"

define spir_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %a = load <6 x i32>, ptr addrspace(1) %in, align 4
  %in.b = getelementptr i8, ptr addrspace(1) %in, i32 64
  %b = load <6 x i32>, ptr addrspace(1) %in.b, align 4
  %mask = icmp slt <6 x i32> %a, %b
  %product = call <4 x i32> @llvm.matrix.multiply.v4i32.v6i32.v6i32(<6 x i32> %a, <6 x i32> %b, i32 2, i32 3, i32 2)
  store <4 x i32> %product, ptr addrspace(1) %out, align 4
  %turned = call <6 x i32> @llvm.matrix.transpose.v6i32(<6 x i32> %a, i32 2, i32 3)
  %out.1 = getelementptr i8, ptr addrspace(1) %out, i32 32
  store <6 x i32> %turned, ptr addrspace(1) %out.1, align 4
  %sum = call i32 @llvm.vp.reduce.add.v6i32(i32 7, <6 x i32> %a, <6 x i1> %mask, i32 5)
  %out.2 = getelementptr i8, ptr addrspace(1) %out, i32 64
  store i32 %sum, ptr addrspace(1) %out.2
  %quotient = call <6 x i32> @llvm.vp.udiv.v6i32(<6 x i32> %a, <6 x i32> %b, <6 x i1> %mask, i32 5)
  %out.3 = getelementptr i8, ptr addrspace(1) %out, i32 96
  call void @llvm.vp.store.v6i32.p1(<6 x i32> %quotient, ptr addrspace(1) align 4 %out.3, <6 x i1> %mask, i32 5)
  %merged = call <6 x i32> @llvm.vp.merge.v6i32(<6 x i1> %mask, <6 x i32> %a, <6 x i32> %b, i32 3)
  %out.4 = getelementptr i8, ptr addrspace(1) %out, i32 128
  store <6 x i32> %merged, ptr addrspace(1) %out.4, align 4
  ret void
}
