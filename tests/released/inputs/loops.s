	.globl	saxpy
saxpy:
.L2:
	vmovups	(%rsi,%rax), %ymm1
	vfmadd213ps	(%rdi,%rax), %ymm0, %ymm1
	vmovups	%ymm1, (%rdi,%rax)
	addq	$32, %rax
	cmpq	%rdx, %rax
	jne	.L2
	ret
	.globl	mixed
mixed:
.L4:
	movzbl	(%rsi), %ecx
	movq	(%r8,%rcx,8), %r9
	imulq	%r9, %rax
	movq	(%r10), %r10
	vbroadcastss	.LC0(%rip), %ymm2
	vmulps	%ymm2, %ymm3, %ymm3
	vmovntps	%ymm3, (%rdi)
	testq	%rax, %rax
	je	.L5
	incq	%r11
.L5:
	addq	$32, %rdi
	incq	%rsi
	cmpq	%rdx, %rsi
	jne	.L4
	ret
