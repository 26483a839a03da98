source "$projects/maven/runner.sh"
runner+=(-DforkCount=0)
typo=(-Dtest=Typo)
