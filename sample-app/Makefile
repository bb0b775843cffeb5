FC = gfortran
FFLAGS = -O2 -fopenacc -foffload=disable

plate: grid.o diffuse.o main.o
	$(FC) $(FFLAGS) $^ -o $@

diffuse.o: grid.o
main.o: grid.o diffuse.o

%.o: %.f90
	$(FC) $(FFLAGS) -c $<

clean:
	rm -f plate *.o *.mod
